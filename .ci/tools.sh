# How .ci/platforms finds or installs what it needs. All but Debian's packages go into $WORK.
# shellcheck shell=bash

WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1
unset PUREFIT_BACKEND PUREFIT_BUILD PYTHONPATH PYTHONDONTWRITEBYTECODE

# need PACKAGE...: install those of Debian's packages that are missing.
need() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    apt-get update -qq || true # An unrelated source may fail. If ours did, the next line will.
    DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${missing[@]}"
}

# unpack_foreign ARCHITECTURE ROOT PACKAGE...: unpack another processor's Debian packages, and all
# they depend on, under ROOT. apt keeps its state in $WORK, so the system is left as it is.
unpack_foreign() {
    local state=$WORK/apt-$1 archive
    local apt=(
        apt-get -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::Cache=$state"
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o APT::Sandbox::User=root
    )
    mkdir -p "$2" "$state"/{lists,archives}/partial
    touch "$state/status"
    "${apt[@]}" update || true
    "${apt[@]}" install -y --download-only --no-install-recommends "${@:3}"
    for archive in "$state"/archives/*.deb; do
        dpkg-deb -x "$archive" "$2"
    done
    [[ -e $2/lib ]] || ln -s usr/lib "$2/lib"
}

# unpack_source RELEASE PACKAGE FOLDER: unpack the source of a package of that Debian release.
unpack_source() (
    state=$WORK/apt-source-$2
    apt=(
        apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State=$state" -o "Dir::Cache=$state" -o APT::Sandbox::User=root
    )
    mkdir -p "$3" "$state"/{lists,archives}/partial
    cd "$state"
    echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
        "http://deb.debian.org/debian $1 main" >sources.list
    "${apt[@]}" update
    "${apt[@]}" source --download-only "$2"
    tar -xf "$2"_*.orig.tar.* -C "$3" --strip-components=1
)

# copy_source: the path of a new copy of the checkout, without what git ignores.
copy_source() {
    local tree
    tree=$(mktemp -d -p "$WORK")
    git ls-files -z --cached --others --exclude-standard |
        tar -c --null --ignore-failed-read -T - | tar -x -C "$tree"
    echo "$tree"
}

# tools: the path of a Python that has pip, pytest and cffi.
tools() {
    if [[ ! -d $WORK/tools ]]; then
        python3 -m venv "$WORK/tools"
        "$WORK/tools/bin/pip" install -q pytest cffi
    fi >&2
    echo "$WORK/tools/bin/python"
}

# minor_of PYTHON: the N of 3.N, if it is a CPython with the GIL that can make a venv.
minor_of() {
    "$1" -c 'import ensurepip, sys, sysconfig
assert sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
assert sys.version_info >= (3, 9)
print(sys.version_info[1])' 2>/dev/null
}

# cpythons_at_hand: "N PATH" for each CPython 3.N from pyenv or on the PATH, oldest first.
cpythons_at_hand() {
    local minor python
    for python in "$(pyenv root 2>/dev/null)"/versions/*/bin/python3 \
        $(compgen -c python3 | grep -xE 'python3(\.[0-9]+)?'); do
        if minor=$(minor_of "$python"); then echo "$minor $python"; fi
    done | sort -snu
}

# conda_python NAME SPECIFICATION: the path of conda-forge's Python; nothing if that fails.
conda_python() {
    local prefix=$WORK/conda-$1
    command -v micromamba >/dev/null || return 0
    if [[ -d $prefix ]] || micromamba create -qy -p "$prefix" -c conda-forge "$2" >&2; then
        echo "$prefix/bin/python"
    fi
}

# micropython_folder: where conda-forge's MicroPython is, or without micromamba Debian's.
micropython_folder() {
    local python
    python=$(conda_python micropython micropython)
    [[ -n $python ]] || need micropython >&2
    dirname "${python:-/usr/bin/micropython}"
}

# cpython N: the path of a CPython 3.N; nothing if there is none to be had.
cpython() {
    local python
    python=$(cpythons_at_hand | sed -n "s/^$1 //p")
    echo "${python:-$(conda_python "$1" "python=3.$1")}"
}

newest_cpython() {
    local python
    python=$(conda_python newest python)
    if [[ -z $python ]]; then
        echo "warning: micromamba gave no Python, so this is the newest at hand" >&2
        python=$(cpythons_at_hand | sed -n '$s/^[0-9]* //p')
    fi
    echo "$python"
}
