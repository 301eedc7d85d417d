import "factor.dsl";
input int n;
print(n * factor.value, "\n");
