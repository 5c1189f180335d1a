#!/usr/bin/env bash
# Fuzzes the readers under the sanitizers: tests/fuzz/run.sh [SECONDS EACH] [csv|yaml|gcode]...
# Needs clang-22 and libclang-rt-22-dev. The corpora, and any input that fails, stay in build/fuzz/.
set -euo pipefail
shopt -s extglob
cd "$(dirname "$0")/../.."

seconds=${1:-60}
layers=("${@:2}")
((${#layers[@]})) || layers=(csv yaml gcode)
read -ra libraries <<<"$(pkg-config --cflags --libs openblas gsl yaml-0.1 libutf8proc libxxhash libzip)"

for layer in "${layers[@]}"; do
    output_directory=build/fuzz/$layer
    mkdir -p "$output_directory/corpus"
    clang-22 -std=gnu23 -D_GNU_SOURCE -g -O1 -Iinclude -Isrc -I. -o "$output_directory/fuzz" \
        -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
        "tests/fuzz/fuzz_$layer.c" src/io/*.c src/io/"$layer"/*.c \
        solvers/toolpath/{mesh,contacts,blocks}.c src/base/!(mpi_init|petsc_runtime).c "${libraries[@]}" \
        -l:libstdc++.so.6
    "$output_directory/fuzz" -max_total_time="$seconds" -max_len=1024 -timeout=10 \
        -artifact_prefix="$output_directory/" "$output_directory/corpus" "tests/fuzz/seeds/$layer"
done
