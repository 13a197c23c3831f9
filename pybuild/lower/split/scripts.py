"""The shell scripts that the steps run, each as a path in the build folder and a text."""

from pybuild.model import PRIVATE

KEEP = (
    f"{PRIVATE}/split/keep.sh",
    r"""# keep.sh FILE...: replaces each FILE with FILE.new. One that is the same keeps its date, so Ninja stops there.
for file; do
    if cmp -s "$file.new" "$file"; then rm "$file.new"; else mv -f "$file.new" "$file"; fi || exit
done
""",
)

GUESS = (
    f"{PRIVATE}/split/guess.sh",
    r"""# guess.sh GUESS CICC...: runs cicc with a module id of its own making, written to GUESS, so as not to wait for
# cudafe++'s. It says nothing and never fails. GUESS.log exists only while whole results await confirm.sh.
guess=$1
shift
rm -f "$guess" "$guess.log"
if "$@" --gen_module_id_file --module_id_file_name "$guess" > "$guess.partial" 2>&1; then
    mv "$guess.partial" "$guess.log"
else
    mv "$guess.partial" "$guess"
fi
""",
)

CONFIRM = (
    f"{PRIVATE}/split/confirm.sh",
    r"""# confirm.sh GUESS ID CICC...: accepts the results of guess.sh if it had the right module id, or else runs cicc.
guess=$1 id=$2
shift 2
if [ -f "$guess.log" ] && cmp -s "$guess" "$id"; then
    cat "$guess.log" && rm "$guess.log"
else
    rm -f "$guess.log" && "$@" --module_id_file_name "$id"
fi
""",
)

TOKENS = (
    f"{PRIVATE}/split/tokens.sh",
    r"""# tokens.sh FILE COPY: copies preprocessed code without what only says where its lines are. It copies all if the
# code can ask where it is, or has a raw string, in which such lines would be data.
export LC_ALL=C
if grep -aqE '__builtin_(LINE|COLUMN|FILE|source_location)|R"[^ ()\"]*\(' "$1"; then
    cat "$1"
else
    grep -avE '^(# [0-9]| *$)' "$1"
fi > "$2"
""",
)
