"""Trains a forest that tells three kinds of wine apart, and saves it as wine.onnx."""

from pathlib import Path

import numpy as np
from skl2onnx import to_onnx
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier

rows, kinds = load_wine(return_X_y=True)
forest = RandomForestClassifier(n_estimators=50, random_state=0).fit(rows, kinds)
Path("wine.onnx").write_bytes(to_onnx(forest, rows[:1].astype(np.float32)).SerializeToString())

sample = [13.0, 2.5, 2.4, 20, 100, 2.0, 1.5, 0.4, 1.5, 5.0, 0.9, 2.3, 800]
print("class probabilities:", *(f"{p:.2f}" for p in forest.predict_proba([sample])[0]))
