"""The part of Caffe's message schema that gddne knows, so that protobuf does all the parsing.

Names, numbers and defaults are Caffe 1.0's. A field missing here is refused by name in text files.
"""

import re
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory, text_format
from google.protobuf.message import DecodeError

from gddne.runtime.errors import GddneError
from gddne.runtime.files import read_text

MAX_TEXT_BYTES = 1 << 20
MAX_NESTING = 16

ENUMS = {
    "Phase": "TRAIN TEST",
    "VarianceNorm": "FAN_IN FAN_OUT AVERAGE",
    "Engine": "DEFAULT CAFFE CUDNN",
    "SnapshotFormat": "HDF5 BINARYPROTO",
    "SolverMode": "CPU GPU",
    "SolverType": "SGD NESTEROV ADAGRAD RMSPROP ADADELTA ADAM",
}

# Each field is "number type name", then "=default" if it has one. A type ending in [] repeats.
MESSAGES = {
    "BlobShape": "1 int64[] dim",
    "BlobProto": """1 int32 num, 2 int32 channels, 3 int32 height, 4 int32 width, 5 float[] data,
        7 BlobShape shape, 8 double[] double_data""",
    "FillerParameter": """1 string type=constant, 2 float value, 3 float min, 4 float max=1,
        5 float mean, 6 float std=1, 8 VarianceNorm variance_norm""",
    "ParamSpec": "3 float lr_mult=1, 4 float decay_mult=1",
    "NetStateRule": "1 Phase phase",
    "InputParameter": "1 BlobShape[] shape",
    "HDF5DataParameter": "1 string source, 2 uint32 batch_size, 3 bool shuffle",
    "InnerProductParameter": """1 uint32 num_output, 2 bool bias_term=true,
        3 FillerParameter weight_filler, 4 FillerParameter bias_filler, 5 int32 axis=1,
        6 bool transpose""",
    "ConvolutionParameter": """1 uint32 num_output, 2 bool bias_term=true, 3 uint32[] pad,
        4 uint32[] kernel_size, 5 uint32 group=1, 6 uint32[] stride,
        7 FillerParameter weight_filler, 8 FillerParameter bias_filler, 9 uint32 pad_h,
        10 uint32 pad_w, 11 uint32 kernel_h, 12 uint32 kernel_w, 13 uint32 stride_h,
        14 uint32 stride_w, 15 Engine engine, 16 int32 axis=1, 17 bool force_nd_im2col,
        18 uint32[] dilation""",
    "ReLUParameter": "1 float negative_slope, 2 Engine engine",
    "ConcatParameter": "2 int32 axis=1",
    "ReshapeParameter": "1 BlobShape shape, 2 int32 axis, 3 int32 num_axes=-1",
    "LayerParameter": """1 string name, 2 string type, 3 string[] bottom, 4 string[] top,
        5 float[] loss_weight, 6 ParamSpec[] param, 8 NetStateRule[] include,
        9 NetStateRule[] exclude, 104 ConcatParameter concat_param,
        106 ConvolutionParameter convolution_param, 112 HDF5DataParameter hdf5_data_param,
        117 InnerProductParameter inner_product_param, 123 ReLUParameter relu_param,
        133 ReshapeParameter reshape_param, 143 InputParameter input_param""",
    "NetParameter": """1 string name, 3 string[] input, 4 int32[] input_dim, 5 bool force_backward,
        7 bool debug_info, 8 BlobShape[] input_shape, 100 LayerParameter[] layer""",
    # Views of NetParameter and LayerParameter that keep only a binary .caffemodel's weights.
    "TrainedLayer": "1 string name, 7 BlobProto[] blobs",
    "TrainedNet": "100 TrainedLayer[] layer",
    "SolverState": "1 int32 iter, 3 BlobProto[] history",
    "Extension": """1 bool learn_transforms=true, 2 bool in_betweens, 3 bool fitted_start,
        4 float muon_lr, 5 float warmup, 6 bool bfloat16""",
    "SolverParameter": """1 string train_net, 2 string[] test_net, 3 int32[] test_iter,
        4 int32 test_interval, 5 float base_lr, 6 int32 display, 7 int32 max_iter,
        8 string lr_policy, 9 float gamma, 10 float power, 11 float momentum,
        12 float weight_decay, 13 int32 stepsize, 14 int32 snapshot, 15 string snapshot_prefix,
        16 bool snapshot_diff, 17 SolverMode solver_mode=GPU, 18 int32 device_id,
        19 bool test_compute_loss, 20 int64 random_seed=-1, 23 bool debug_info, 24 string net,
        25 NetParameter net_param, 28 bool snapshot_after_train=true,
        29 string regularization_type=L2, 30 SolverType solver_type, 31 float delta=1e-08,
        32 bool test_initialization=true, 33 int32 average_loss=1, 34 int32[] stepvalue,
        35 float clip_gradients=-1, 36 int32 iter_size=1,
        37 SnapshotFormat snapshot_format=BINARYPROTO, 39 float momentum2=0.999,
        40 string type=SGD, 41 bool layer_wise_reduce=true, 1000 Extension gddne""",
}


def _message_classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="gddne.proto", package="gddne")
    for name, values in ENUMS.items():
        enum = file.enum_type.add(name=name)
        for number, value in enumerate(values.split()):
            enum.value.add(name=value, number=number)
    for name, fields in MESSAGES.items():
        message = file.message_type.add(name=name)
        for declaration in fields.split(","):
            tag, kind, field_name, *default = re.split(r"[ =]", declaration.strip())
            field = message.field.add(name=field_name, number=int(tag))
            field.label = field.LABEL_REPEATED if kind.endswith("[]") else field.LABEL_OPTIONAL
            kind = kind.removesuffix("[]")
            if kind in ENUMS or kind in MESSAGES:
                field.type = field.TYPE_ENUM if kind in ENUMS else field.TYPE_MESSAGE
                field.type_name = f".gddne.{kind}"
            else:
                field.type = getattr(field, f"TYPE_{kind.upper()}")
            if default:
                field.default_value = default[0]
    return message_factory.GetMessages([file])


_CLASSES = _message_classes()


def new_message(kind: str, **fields: Any) -> Any:
    return _CLASSES[f"gddne.{kind}"](**fields)


def copied(message: Any) -> Any:
    twin = type(message)()
    twin.CopyFrom(message)
    return twin


def parse_text(path: Path, kind: str, skip_unknown: bool = False) -> Any:
    if path.is_file() and path.stat().st_size > MAX_TEXT_BYTES:
        raise GddneError(path, "it is over 1 MB, too large for a prototxt", "Check the path.")
    text, depth = read_text(path), 0
    for token in re.findall(r"""#.*|"[^"\n]*"|'[^'\n]*'|[{}<>]""", text):
        depth += (token in "{<") - (token in "}>")
        if depth > MAX_NESTING:
            raise GddneError(path, f"it nests over {MAX_NESTING} deep", "Check its braces.")
    try:
        return text_format.Parse(text, new_message(kind), allow_unknown_field=skip_unknown)
    except (text_format.ParseError, ValueError) as error:
        cause = re.sub(
            r'Message type "gddne\.(\w+)" has no field named ("[^"]*")',
            r"the field \2 of \1 is not supported",
            str(error),
        )
        remedy = "docs/caffe.md lists what a prototxt may hold."
        raise GddneError(path, f"at {cause[:300]}", remedy) from None


def parse_binary(path: Path, kind: str) -> Any:
    try:
        return new_message(kind).FromString(path.read_bytes())
    except (DecodeError, OSError) as error:
        cause = f"it is not a whole Caffe snapshot ({error})"
        raise GddneError(path, cause, "Use another snapshot.") from None


def to_text(message: Any) -> str:
    return text_format.MessageToString(message, as_utf8=True)
