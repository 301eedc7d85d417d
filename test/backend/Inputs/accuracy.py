"""Writes an IR program that prints the greatest error, in ulps, of each inline vector function.

The reference is the C library's scalar function on doubles. The arguments are spread evenly over
all bit patterns, so over all exponents, and then densely over -20..20.
"""

COUNT = 1 << 20
FORMATS = {"f32": ("i32", 2**-23, 2**-149), "f64": ("i64", 2**-52, 2**-1074)}

print('module "accuracy"\nfunc @main() {\n%true = const true : bool')
for real, (bits, epsilon, least) in FORMATS.items():
    for name in ["exp", "log", "tanh"]:
        step = 2 ** int(bits[1:]) // COUNT * 2 + 12345
        array = f"{real}[{COUNT}]"
        print(f"""if %true {{
  %count = const {COUNT} : i32
  %half = const {COUNT // 2} : i32
  %xs, %ys = map %count lanes=8 combine=[stack, stack] : {array}, {array} (%i: i32) {{
    %wide = convert %i : {bits}
    %step = const {step if real == "f64" else 8191} : {bits}
    %pattern = mul %wide, %step : {bits}
    %sparse = bitcast %pattern : {real}
    %number = convert %i : {real}
    %scale = const {80 / COUNT * 1.0001} : {real}
    %shift = const 60 : {real}
    %scaled = mul %number, %scale : {real}
    %dense = sub %scaled, %shift : {real}
    %first = lt %i, %half : bool
    %x = select %first, %sparse, %dense : {real}
    %y = {name} %x : {real}
    yield %x, %y
  }}
  %zero = const 0 : f64
  %worst = for %count, %zero : f64 (%j: i32, %before: f64) {{
    %x = extract %xs, %j : {real}
    %y = extract %ys, %j : {real}
    %argument = convert %x : f64
    %exact = {name} %argument : f64
    %rounded = convert %exact : {real}
    %got = convert %y : f64
    %difference = sub %got, %exact : f64
    %error = abs %difference : f64
    %size = abs %exact : f64
    %epsilon = const {epsilon} : f64
    %least = const {least} : f64
    %relative = mul %size, %epsilon : f64
    %ulp = max %relative, %least : f64
    %ulps = div %error, %ulp : f64
    %same = eq %y, %rounded : bool
    %nan = ne %y, %y : bool
    %wanted = ne %exact, %exact : bool
    %nans = and %nan, %wanted : bool
    %right = or %same, %nans : bool
    %limit = const 2.5 : f64
    %close = le %ulps, %limit : bool
    %ok = or %right, %close : bool
    check %ok, %x, %y, %exact text="{name}({{}}) gave {{}}, not {{}}"
    %counted = select %right, %zero, %ulps : f64
    %after = max %before, %counted : f64
    yield %after
  }}
  print %worst text="{name} {real}: {{}} ulps\\n"
}} else {{
}}""")
print("}")
