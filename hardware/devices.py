"""The devices of one sitting, beyond the screen and the keyboard."""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass

from belieflab.configs.devices import Device
from belieflab.configs.errors import UserError
from belieflab.configs.rig import Rig
from belieflab.hardware.depth_camera import DepthCamera
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.hardware.headset import Headset
from belieflab.hardware.tracker import Tracker


@dataclass
class Devices:
    headset: Headset | None = None
    tracker: Tracker | None = None
    camera: DepthCamera | None = None

    def fault(self) -> DeviceFault | None:
        """Ask every device, since that is also when the tracker's samples are collected."""
        faults = [one.fault() for one in (self.headset, self.tracker, self.camera) if one]
        return next(filter(None, faults), None)

    def retry(self) -> None:
        """Reconnect the devices that do not do so themselves. If that fails, the fault stays."""
        for device in (self.headset, self.tracker, self.camera):
            if device is not None:
                with suppress(DeviceError):
                    device.retry()


@contextmanager
def open_devices(
    needed: Collection[Device], rig: Rig, now: Callable[[], float], own_processes: bool = False
) -> Iterator[Devices]:
    """Open the devices, or name all that are missing."""
    devices, failures = Devices(), []
    openers: dict[Device, Callable[[], Headset | Tracker | DepthCamera]] = {
        "headset": lambda: Headset(now, controller_needed="controller" in needed),
        "tracker": lambda: Tracker(rig.tracker, now, own_processes),
        "camera": lambda: DepthCamera(rig.camera, now),
    }
    with ExitStack() as stack:
        for name in (name for name in openers if name in needed):
            try:
                setattr(devices, name, stack.enter_context(closing(openers[name]())))
            except DeviceError as error:
                failures.append(str(error))
        if failures:
            raise UserError("\n".join(failures))
        yield devices
