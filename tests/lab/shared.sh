# shellcheck shell=bash disable=SC2034
# What the lab's scripts share. Source it.

lab=${BERTH_LAB:-$HOME/.cache/berth/lab}
scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# Sockets' paths must be short, and Podman refuses a run folder of more than 50 characters.
run=/run/berth-lab-$(cksum <<<"$lab" | cut -d ' ' -f 1)
engines=(podman docker)

say() {
    echo "lab: $*" >&2
}

fail() {
    say "$@"
    exit 1
}

# Installs those of the named Debian packages that are missing.
require() {
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>&1) != installed ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]} > 0)) || return 0
    say "installing ${missing[*]}"
    # A third party's source that cannot be reached must not stop us; a missing package still does.
    apt-get update -qq || say "some package lists could not be updated"
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# Waits until no other copy of the calling script runs. The lock is on descriptor 9.
take_turn() {
    ((EUID == 0)) || fail "the lab installs packages and runs container engines, so it needs root"
    mkdir -p "$lab"
    exec 9>"$lab/$(basename "$0").lock"
    flock 9
}
