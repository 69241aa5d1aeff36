"""`gddne-render`: run a model, compose scenes, write labels. Needs no torch, onnx or h5py."""
