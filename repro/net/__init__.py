"""The torch form of a prototxt net, which training and evaluation share."""
