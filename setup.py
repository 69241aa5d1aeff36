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
HEIC = ["pillow-heif>=1"]
TRAIN = [
    *HEIC,
    "av>=19",
    "h5py>=3.11",
    "huggingface-hub>=2.4",
    "jinja2>=3.1",
    "matplotlib>=3.9",
    "onnx>=1.16",
    "protobuf>=5.26",
    "scipy>=1.13",
    "torch>=2.6",
    "transformers>=5.27",
]
CLUSTER = ["distributed>=2024.8"]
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
    python_requires=">=3.11",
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
        "cachetools>=5.5",
        "click>=8.2.1",
        "filelock>=3.13",
        "imagehash>=4.3.2",
        "loky>=3.5",
        "natsort>=8",
        "numpy>=2",
        f"onnxruntime-gpu>=1.23,!=1.27.0; {HAS_GPU_WHEEL}",
        f"onnxruntime>=1.23; {NO_GPU_WHEEL}",
        "opencv-python-headless>=4.12",
        "orjson>=3.9",
        "pillow>=11.3",
        "platformdirs>=4",
        "psutil>=5.9",
        "pyyaml>=6",
        "tqdm>=4.66",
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
