# Adds up the test cases in Automake's logs of cmocka programs and pytest files.

FNR == 1 { reported_failure = 0 }

/^\[       OK \] / { total["passed"]++ }
/^\[  SKIPPED \] [0-9]+ test/ { total["skipped"] += $4 }
/^\[  FAILED  \] [0-9]+ test/ { total["failed"] += $4; reported_failure = 1 }

# pytest's last line: "=== 1 failed, 7 passed, 2 errors in 1.20s ==="
/^=+ [0-9]+ [a-z]+.* in [0-9.]+s/ {
  for (i = 2; i < NF; i++) {
    if ($(i + 1) ~ /^passed/) total["passed"] += $i
    if ($(i + 1) ~ /^skipped/) total["skipped"] += $i
    if ($(i + 1) ~ /^(failed|error)/) { total["failed"] += $i; reported_failure = 1 }
  }
}

# A program that died before it could report counts as one failure, even in mid-line.
/(FAIL|ERROR) [^ ]+ \(exit status: [0-9]+\)$/ && !reported_failure { total["failed"]++ }

END { printf "%d passed, %d failed, %d skipped\n", total["passed"], total["failed"], total["skipped"] }
