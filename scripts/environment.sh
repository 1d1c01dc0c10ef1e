# Sourced by the other scripts, which set $root to the checkout.

venv=$root/.venv-scripts

# provide PINS...: make $venv hold Doggedly and these requirements files.
provide() {
    for pins in "$@"; do
        # install.py writes these stamps. Comparing them here saves starting Python twice.
        wanted=$(printf '%s\n' "$root"; cat "$root/pyproject.toml" "$root/$pins")
        if [ ! -x "$venv/bin/python" ] || [ "$wanted" != "$(cat "$venv/$pins" 2>/dev/null)" ]; then
            install_pins "$@"
            return
        fi
    done
}

install_pins() {
    for python in python3 python python3.14 python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1; then
            "$python" "$root/scripts/install.py" "$root" "$@" >&2 </dev/null
            return
        fi
    done
    echo "Doggedly needs Python 3.11 or newer, and none is on PATH. Install one, then try again." >&2
    exit 1
}
