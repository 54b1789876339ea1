"""Forests and boosted trees, and their ONNX graphs."""
