"""What `gddne.repro` offers. It is imported at first use, so that `--help` stays instant.

A function is named with its object where a sub-package has the bare verb.
"""

from gddne.export.stage import export_onnx
from gddne.repro.build import Recipe
from gddne.repro.build import build as build_project
from gddne.repro.camera.prelabel import label_footage
from gddne.repro.capture.settings import CaptureSettings
from gddne.repro.capture.stage import capture as capture_object
from gddne.repro.check.stage import check_dataset
from gddne.repro.demo.stage import demo as run_demo
from gddne.repro.evaluate.stage import evaluate as evaluate_model
from gddne.repro.experiments.settings import ExperimentSettings
from gddne.repro.experiments.stage import run_experiment
from gddne.repro.project.clean import clean_project, find_superseded
from gddne.repro.train.caffe_folder import export_caffe
from gddne.repro.train.settings import TrainSettings
from gddne.repro.train.stage import train as train_model

__all__ = [
    "CaptureSettings",
    "ExperimentSettings",
    "Recipe",
    "TrainSettings",
    "build_project",
    "capture_object",
    "check_dataset",
    "clean_project",
    "evaluate_model",
    "export_caffe",
    "export_onnx",
    "find_superseded",
    "label_footage",
    "run_demo",
    "run_experiment",
    "train_model",
]
