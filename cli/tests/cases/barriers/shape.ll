; run: irstream gen --nested-loops 2 --diamonds 1 --exits 2 --merged-preds 2 --safepoint-mode then
