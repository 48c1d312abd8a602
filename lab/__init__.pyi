from . import show as show
from .data.dataset import Dataset as Dataset
from .data.loading import load_data as load_data
from .distance import NearestMean as NearestMean
from .distance import mahalanobis as mahalanobis
from .eigen_bayes import EigenBayes as EigenBayes
from .errors import InputError as InputError
from .exercise.definition import Exercise as Exercise
from .exercise.judging import check as check
from .exercise.stand_in import use as use
from .fisher import FisherDiscriminant as FisherDiscriminant
from .gaussian import GaussianBayes as GaussianBayes
from .metrics import auc as auc
from .metrics import roc as roc
from .mixture import ColumnMixtures as ColumnMixtures
from .mixture_bayes import MixtureBayes as MixtureBayes
from .model.file import load_model as load_model
from .noise_aware import NoiseAwareBayes as NoiseAwareBayes
from .pca import WindowPCA as WindowPCA
from .study.run import load_study as load_study
from .study.run import run_study as run_study
from .study.study import Study as Study
from .texture import HaralickFeatures as HaralickFeatures
from .texture import haralick as haralick
from .two_gaussians import TwoGaussians as TwoGaussians

__version__: str
