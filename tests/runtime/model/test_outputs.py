import numpy as np

from gddne.runtime.model.outputs import segment


def test_segmenting_keeps_print_and_holes_and_drops_ripple():
    image = np.zeros((100, 100), np.uint8)
    image[20:80, 20:80], image[30:34, 30:34], image[50:70, 50:70], image[5, 5] = 200, 0, 0, 60
    alpha = segment(image)
    assert (alpha[32, 32], alpha[60, 60], alpha[5, 5], alpha[25, 25]) == (255, 0, 0, 255)
