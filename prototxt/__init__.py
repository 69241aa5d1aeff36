"""The nets and solvers as prototxt, and torch-free readers and writers of Caffe files."""
