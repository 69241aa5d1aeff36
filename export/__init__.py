"""From a snapshot to ONNX and its tuned variants, without torch."""
