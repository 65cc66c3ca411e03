# Sourced by scripts/test: installs the outside programs that the tests run, and puts them on PATH.

missing_tool() {
    echo "scripts/test: $1" >&2
    exit 2
}

has() {
    command -v "$1" >/dev/null 2>&1
}

# from_debian PROGRAM PACKAGE...
from_debian() {
    has "$1" && return
    program=$1
    shift
    advice="the tests need $program: install it (Debian packages: $*)"
    has apt-get || missing_tool "$advice"
    as_root=
    if [ "$(id -u)" -ne 0 ]; then
        has sudo || missing_tool "$advice"
        as_root=sudo
    fi
    echo "scripts/test: installing $* with apt-get" >&2
    $as_root apt-get -qq update >&2 &&
        $as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get -qq install -y --no-install-recommends "$@" >&2 ||
        missing_tool "$advice"
}

# from_conda_forge PROGRAM SPECIFICATION CHECK, where CHECK succeeds on a program that will do.
from_conda_forge() {
    "$3" "$1" && return
    prefix=$root/.tools/$1
    if ! "$3" "$prefix/bin/$1"; then
        advice="the tests need $2: put it on PATH, or install micromamba to have it fetched"
        for conda in micromamba mamba conda ''; do
            has "$conda" && break
        done
        [ -n "$conda" ] || missing_tool "$advice"
        echo "scripts/test: installing $2 in $prefix" >&2
        rm -rf "$prefix"
        "$conda" create --quiet --yes --prefix "$prefix" \
            --override-channels --channel conda-forge "$2" >&2 &&
            "$3" "$prefix/bin/$1" || missing_tool "$conda could not install $2"
    fi
    # Only this program goes on PATH, not the others that came with it.
    mkdir -p "$root/.tools/bin"
    ln -sf "$prefix/bin/$1" "$root/.tools/bin/$1"
    PATH=$root/.tools/bin:$PATH
}

is_recent_neovim() {
    "$1" --version 2>/dev/null | grep -Eq '^NVIM v(0\.(1[1-9]|[2-9][0-9])|[1-9])'
}

answers() {
    "$1" --version >/dev/null 2>&1
}

install_tools() {
    from_debian git git
    from_debian gcc gcc libc6-dev
    from_debian g++ g++
    from_debian objdump binutils
    from_debian qemu-aarch64 qemu-user
    from_debian aarch64-linux-gnu-gcc gcc-aarch64-linux-gnu libc6-dev-arm64-cross
    from_debian spin spin
    from_conda_forge nvim 'nvim>=0.11' is_recent_neovim
    from_conda_forge tree-sitter tree-sitter-cli answers
}
