from .given import GivenSources as GivenSources
from .learnt import LearntSources as LearntSources
