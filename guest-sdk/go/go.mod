module jobweir

go 1.25
