module canontra/oracles

go 1.26
