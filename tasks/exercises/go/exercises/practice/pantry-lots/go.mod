module pantry

go 1.18
