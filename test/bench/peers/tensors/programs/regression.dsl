// Least squares with 5,000 rows and 60 columns.

import linalg;

export function tensor[60] regression(tensor[5000,60] x, tensor[5000] y) = linalg.lstsq(x, y);
