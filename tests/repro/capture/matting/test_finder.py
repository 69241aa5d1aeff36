import cv2
from repro.capture.filming import BOX, WHITE, each_matting, iou, pack_shot, still

from gddne.repro.demo.turntable import draw_rgba


@each_matting
def test_a_watermark_and_the_room_at_the_edge_are_not_the_object(tmp_path, matting):
    photo = still(30, 20, WHITE, 200).copy()
    photo[:, :22] = (120, 70, 40)
    cv2.putText(photo, "shop", (160, 194), 0, 0.4, (30, 30, 30))
    assert iou(pack_shot(tmp_path, photo, matting)[0], draw_rgba(BOX, 30, 20, 200)[..., 3]) > 0.97
