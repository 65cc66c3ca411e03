# Sourced by the other scripts, which have set $root to the checkout.

# Sets $environment to a Python environment that holds requirements/$1.txt and this checkout,
# making it first unless it was made from the same files.
use_environment() {
    wanted=$({ printf '%s\n' "$root"; cat "$root/requirements/$1.txt" "$root/pyproject.toml"; } | cksum)
    environment=$root/.venv-$1
    if ! is_current && [ ! -w "$root" ]; then
        checkout=$(printf '%s' "$root" | cksum)
        environment=${XDG_CACHE_HOME:-$HOME/.cache}/graticule/$1-${checkout%% *}
    fi
    is_current && return
    python=$(find_python) || exit 2
    # Standard input and output belong to the command: an editor may be speaking LSP on them.
    "$python" -I "$root/scripts/make_environment.py" \
        "$environment" "$root/requirements/$1.txt" "$wanted" </dev/null >&2 || exit
}

is_current() {
    [ -x "$environment/bin/python" ] && [ -f "$environment/made-from" ] &&
        read -r made_from <"$environment/made-from" && [ "$made_from" = "$wanted" ]
}

find_python() {
    if [ -n "${GRATICULE_PYTHON:-}" ]; then
        set -- "$GRATICULE_PYTHON"
    else
        set -- python3 python python3.13 python3.12 python3.11 python3.14
    fi
    for candidate do
        if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
            </dev/null >/dev/null 2>&1; then
            printf '%s\n' "$candidate"
            return
        fi
    done
    found=$("$1" --version </dev/null 2>&1) || found="not installed"
    echo "graticule: Python 3.11 or newer is needed, and $1 is $found" >&2
    echo "graticule: put a newer one on PATH, or name it in GRATICULE_PYTHON" >&2
    return 1
}
