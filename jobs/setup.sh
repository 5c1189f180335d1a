# shellcheck shell=bash
# Sourced by quickstart.sh, tests/run.sh and CI: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Each Debian package, and a command that succeeds wherever it or its like is installed.
declare -A probes=(
    [build-essential]="command -v cc && command -v make"
    [cmake]="command -v cmake"
    [pkg-config]="command -v pkg-config"
    [openmpi-bin]="command -v mpirun"
    [libopenmpi-dev]="command -v mpicc"
    [libpetsc-real-dev]="pkg-config --exists PETSc || pkg-config --exists petsc"
    [libhdf5-openmpi-dev]="command -v h5pcc || command -v h5pcc.openmpi"
    [libopenblas-dev]="pkg-config --exists openblas"
    [liblapacke-dev]="has_header lapacke.h \$(pkg-config --cflags openblas)"
    [libgsl-dev]="pkg-config --exists gsl"
    [libmuparser-dev]="pkg-config --exists muparser"
    [libxxhash-dev]="pkg-config --exists libxxhash"
    [libyaml-dev]="pkg-config --exists yaml-0.1"
    [libzip-dev]="pkg-config --exists libzip"
    [libutf8proc-dev]="pkg-config --exists libutf8proc"
    [libcmocka-dev]="pkg-config --exists cmocka"
    [python3-h5py]="has_module h5py"
    [python3-jinja2]="has_module jinja2"
    [python3-matplotlib]="has_module matplotlib"
    [python3-pandas]="has_module pandas"
)

is_debian() { command -v apt-get >/dev/null && command -v dpkg-query >/dev/null; }

has_header() { echo "#include <$1>" | cc -E "${@:2}" -; }
has_module() { "${2:-$python}" -c "import importlib.util as u; exit(not u.find_spec('$1'))"; }
has_package() { [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]; }

# An active environment's interpreter if it has h5py. Otherwise the system's, which Debian's modules
# belong to, and which may not be first on the PATH. cmake/Dependencies.cmake chooses alike.
find_python() {
    local prefix
    for prefix in ${VIRTUAL_ENV:+"$VIRTUAL_ENV"} ${CONDA_PREFIX:+"$CONDA_PREFIX"}; do
        has_module h5py "$prefix/bin/python3" 2>/dev/null && echo "$prefix/bin/python3" && return
    done
    if is_debian; then echo /usr/bin/python3; else echo python3; fi
}
python=${AMSTUDY_PYTHON:-$(find_python)}

# require_version NAME MINIMUM PROGRAM OPTION; passes if PROGRAM is absent.
require_version() {
    local version
    command -v "$3" >/dev/null || return 0
    version=$("$3" "$4" 2>/dev/null | grep -Eom1 '[0-9]+(\.[0-9]+)+' || true)
    printf '%s\n' "$2" "$version" | sort -CV && return
    cat >&2 <<END
amstudy needs $1 $2 or later, and $(command -v "$3") is ${version:+version }${version:-not $1}.
To get it and every library without root, install micromamba (or use conda) and run:
    micromamba create -f $root/environment.yml
    micromamba activate amstudy
If a newer one is installed, load its module or put it first on the PATH. CC names the compiler.
END
    return 1
}

check_toolchain() {
    require_version GCC 16 "${CC:-cc}" -dumpfullversion && require_version CMake 4.4 cmake --version
}

apt_install() {
    local elevate=()
    [ "$(id -u)" = 0 ] || elevate=(sudo)
    echo "Installing: $*" >&2
    if ! "${elevate[@]}" apt-get update -qq ||
        ! "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "$@" >/dev/null; then
        echo "Could not install them. Ask for: apt-get install $*" >&2
        return 1
    fi
}

# Makes sure of everything that building and running needs, and of the packages that are named.
ensure_packages() {
    local package missing=()
    check_toolchain || return
    for package in "${!probes[@]}" "$@"; do
        if is_debian; then
            has_package "$package" && continue
            # A module, Spack or a conda environment may provide it.
            [[ $(id -u) != 0 || -n ${CONDA_PREFIX:-} ]] && eval "${probes[$package]:-false}" &>/dev/null && continue
        else
            eval "${probes[$package]:-true}" &>/dev/null && continue
        fi
        missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] && return
    is_debian || {
        echo "Missing, by their Debian names: ${missing[*]}. See docs/cluster.md." >&2
        return 1
    }
    apt_install "${missing[@]}" && check_toolchain
}

# build DIRECTORY TARGET [CMAKE OPTIONS]; the log shows only on failure.
build() {
    mkdir -p "$1"
    echo "Building in $1" >&2
    {
        cmake -S "$root" -B "$1" -DAMSTUDY_PYTHON="$(command -v "$python")" "${@:3}" &&
            cmake --build "$1" -j "$(nproc)" --target "$2"
    } >"$1/build.log" 2>&1 || {
        tail -n 40 "$1/build.log" >&2
        return 1
    }
}
