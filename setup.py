"""Installs the four source folders as the packages of the `gddne` namespace."""

from pathlib import Path

from setuptools import find_packages, setup

FOLDERS = ["runtime", "prototxt", "export", "repro"]

# The two onnxruntime packages overwrite each other, so every machine must match exactly one.
HAS_GPU_WHEEL = (
    '(sys_platform == "linux" and platform_machine == "x86_64")'
    ' or (sys_platform == "win32" and platform_machine == "AMD64")'
)
NO_GPU_WHEEL = (
    '(sys_platform != "linux" or platform_machine != "x86_64")'
    ' and (sys_platform != "win32" or platform_machine != "AMD64")'
)
HEIC = ["pillow-heif>=1.10"]
TRAIN = [
    *HEIC,
    "av>=19.2",
    "h5py>=3.16",
    "huggingface-hub>=2.9",
    "jinja2>=3.1",
    "matplotlib>=3.11",
    "onnx>=1.24",
    "protobuf>=7.37",
    "scipy>=1.18",
    "torch>=2.13",
    "transformers>=5.27",
]
CLUSTER = ["distributed>=2027.1"]
TEST = [
    "globox",
    "hypothesis",
    "pycocotools",
    "pytest",
    "selenium",
    "supervision",
    "webdataset",
]

setup(
    name="gddne",
    version="0.1.0",
    description="Film an object; get a labelled dataset that trains its detector.",
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.14",
    package_dir={f"gddne.{folder}": folder for folder in FOLDERS},
    packages=[
        f"gddne.{package}"
        for package in find_packages(include=[*FOLDERS, *(f"{folder}.*" for folder in FOLDERS)])
    ],
    package_data={
        "": ["py.typed"],
        "gddne.prototxt": ["*.prototxt"],
        "gddne.repro.capture.outputs": ["*.html"],
        "gddne.repro.check": ["*.html"],
    },
    install_requires=[
        "cachetools>=8",
        "click>=8.5",
        "filelock>=4.7",
        "imagehash>=5",
        "loky>=3.7",
        "natsort>=8.4",
        "numpy>=2.5",
        f"onnxruntime-gpu>=1.32; {HAS_GPU_WHEEL}",
        f"onnxruntime>=1.32; {NO_GPU_WHEEL}",
        "opencv-python-headless>=5.1",
        "orjson>=3.13",
        "pillow>=13.1",
        "platformdirs>=4.16",
        "psutil>=7.2",
        "pyyaml>=6",
        "tqdm>=4.70",
    ],
    extras_require={
        "train": TRAIN,
        "cuda": [f"onnxruntime-gpu[cuda,cudnn]; {HAS_GPU_WHEEL}"],
        "heic": HEIC,
        "cluster": CLUSTER,
        "test": TRAIN + CLUSTER + TEST,
    },
    entry_points={
        "console_scripts": [
            "gddne-render = gddne.runtime.cli:main",
            "repro = gddne.repro.cli:main",
        ]
    },
)
