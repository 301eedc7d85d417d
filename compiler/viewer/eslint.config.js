import js from "@eslint/js";

// tsc finds unknown names.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
