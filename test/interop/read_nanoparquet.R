# Reads files with nanoparquet: Rscript read_nanoparquet.R FILE...
# FILE.nanoparquet gets a line for each column: its name, R's type and the values, parted by tabs.
# NA is \N, and dates and times are numbers. If the file is refused, it gets the error.
library(nanoparquet)

fields <- function(x) {
  if (is.list(x)) return(c("raw", vapply(x, function(v) if (is.null(v)) "\\N" else paste(v, collapse = ""), "")))
  x <- unclass(x)
  missing <- is.na(x)
  if (is.double(x)) missing <- missing & !is.nan(x)
  c(typeof(x), ifelse(missing, "\\N", if (is.double(x)) sprintf("%a", x) else as.character(x)))
}

for (path in commandArgs(trailingOnly = TRUE)) {
  lines <- tryCatch(
    {
      frame <- read_parquet(path)
      vapply(names(frame), function(name) paste(c(name, fields(frame[[name]])), collapse = "\t"), "")
    },
    error = function(e) paste("error:", conditionMessage(e))
  )
  writeLines(lines, paste0(path, ".nanoparquet"), useBytes = TRUE)
}
