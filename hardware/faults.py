"""What is wrong with a device, in words for the experimenter."""

from dataclasses import dataclass

from belieflab.configs.errors import UserError


@dataclass(frozen=True)
class DeviceFault:
    reason: str
    """What is wrong, as a clause that names the device. This is what the log stores."""
    remedy: str

    def __str__(self) -> str:
        return f"{self.reason[0].upper()}{self.reason[1:]}. {self.remedy}"


class DeviceError(UserError):
    def __init__(self, reason: str, remedy: str) -> None:
        self.fault = DeviceFault(reason, remedy)
        super().__init__(str(self.fault))
