import "factor.dsl";
export function int scale(int x) = x * factor.value;
