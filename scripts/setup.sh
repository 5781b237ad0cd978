# What both test scripts need: Debian's packages, uv, and belieflab in .venv. They source this file.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH="$PWD/.tools/bin:$PATH"

has_uv() { uv --version >/dev/null 2>&1; }

install_packages() {
    command -v apt-get >/dev/null || return 0
    local package status sudo missing=()
    for package in "$@"; do
        # Newer releases have renamed some libraries with a t64 suffix.
        status=$(dpkg-query -W -f='${Status}\n' "$package" "${package}t64" 2>/dev/null || true)
        [[ $status == *"ok installed"* ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    sudo=$([[ $(id -u) == 0 ]] || echo sudo)
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
}

install_packages xvfb xauth xdotool libgl1 libgl1-mesa-dri libglu1-mesa libfontconfig1 \
    libjack-jackd2-0 libasound2 libegl1 libusb-1.0-0 bubblewrap
has_uv || python3 -m pip --version >/dev/null 2>&1 || install_packages python3-pip
has_uv || python3 -m pip install --quiet --target .tools uv

# The tested versions, not the newest ones, so that a failure points at our own change.
uv venv --quiet --allow-existing
uv pip install --quiet --python .venv --constraints constraints.txt --editable . --group dev
