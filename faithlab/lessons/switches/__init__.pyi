from .claims import ClickableClaims as ClickableClaims
from .control import Switches as Switches
from .mechanism import Mechanism as Mechanism
from .passages import PassageSwitches as PassageSwitches
