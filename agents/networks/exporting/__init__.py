"""Networks as ONNX models, for programs that do not have Ludogen."""
