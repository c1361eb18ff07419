#!/bin/sh
# Rebuilds reused.ttl: sh build.sh SOURCES [OUTPUT]
# SOURCES is a folder with the releases named below. `kg onto terms`, `recommend` and `reuse` on your own reports
# show what terms.txt lacks.
set -eu
recipe=$(dirname "$0")
sources=$1
output=${2:-$recipe/../reused.ttl}
KG_STORE=$(mktemp -d)
export KG_STORE
trap 'rm -r "$KG_STORE"' EXIT

# These modules state no licence of their own; the OBO Foundry's registry gives that of the whole ontology.
kg onto add --licence https://creativecommons.org/licenses/by/3.0/ "$sources/uberon-from-maxo.obo" \
    "$sources/uberon-2022-circulatory-minimal.obo" "$sources/uberon-2022-digestive-minimal.obo" \
    "$sources/uberon-2022-excretory-minimal.obo" "$sources/uberon-2022-reproductive-minimal.obo"
kg onto add --licence https://creativecommons.org/publicdomain/zero/1.0/ "$sources/doid-NCIthesaurus.obo"
kg onto add "$sources/doid-full-2016-03-04.obo" "$sources/pato.owl" "$sources/symp.owl" "$sources/measurement_method.obo"

# A term comes from the first source that has it, so the newer subset of the disease ontology precedes the older whole.
kg onto extract "$recipe/terms.txt" --no-intermediates --annotations labels --header "$recipe/header.ttl" \
    --from uberon-from-maxo --from uberon-2022-circulatory-minimal --from uberon-2022-digestive-minimal \
    --from uberon-2022-excretory-minimal --from uberon-2022-reproductive-minimal \
    --from doid-ncithesaurus --from doid --from pato --from symp --from mmo --output "$output"
