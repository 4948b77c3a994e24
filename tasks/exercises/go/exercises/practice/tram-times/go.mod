module tramtimes

go 1.18
