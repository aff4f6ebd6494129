# Simulated data, and what R and PSPP make of them, for tests/spss/test_procedures.py. Run it in this folder.
set.seed(22)
n <- 57
d <- data.frame(k = sample(1:4, n, TRUE, c(3, 2, 2, 1.5)), arm = sample(1:2, n, TRUE), w = sample(1:3, n, TRUE))
d$y <- round(10 + 0.9 * d$k + rexp(n) * (1 + d$k / 2), 1)
d$x <- round(0.5 * d$y + rnorm(n, 6, 2), 2)
d$part <- round(runif(n, 0.2, 2.5), 2)
g <- factor(d$k)
size <- c(table(g)); means <- c(tapply(d$y, g, mean)); vars <- c(tapply(d$y, g, var))
percents <- c(5, 10, 25, 50, 70, 75, 90, 95)
limits <- function(cdf, low) sapply(c(0.975, 0.025), function(p) if (cdf(low) < p) low else uniroot(function(l) cdf(l) - p, c(low, 30), extendInt = "downX", tol = 1e-12)$root)

explore <- function(y) list(
  median = median(y), ci_low = t.test(y)$conf.int[1], iqr = IQR(y, type = 6), hinges = fivenum(y)[2:4],
  shapiro_wilk = shapiro.test(y)$statistic, shapiro_wilk_p = shapiro.test(y)$p.value,
  lilliefors = suppressWarnings(ks.test(y, "pnorm", mean(y), sd(y)))$statistic
)
t_row <- function(test, start = "") setNames(
  list(test$statistic, test$parameter, test$p.value, test$conf.int[1], test$conf.int[2]), paste0(start, c("t", "df", "p", "ci_low", "ci_high"))
)
cohen <- function(test, n) {
  df <- test$parameter
  d <- c(test$statistic, limits(function(l) suppressWarnings(pt(test$statistic, df, l)), -12)) / sqrt(n)
  list(d, d * gamma(df / 2) / gamma((df - 1) / 2) / sqrt(df / 2))
}
pooled <- t.test(y ~ arm, d, var.equal = TRUE)
paired <- t.test(d$y, d$x, paired = TRUE)
fit <- lm(y ~ g, d)
overall <- anova(fit)
margins <- emmeans::emmeans(fit, "g")
pairs_by <- function(how) as.data.frame(summary(pairs(margins, adjust = how), infer = TRUE))[c("estimate", "p.value", "lower.CL", "upper.CL")]
welch <- combn(4, 2, function(at) t.test(d$y[d$k == at[1]], d$y[d$k == at[2]]), simplify = FALSE)
modulus <- function(t, df, m) 1 - integrate(function(s) (2 * pnorm(abs(t) * s) - 1)^m * dchisq(df * s^2, df) * 2 * df * s, 0, 10, rel.tol = 1e-11)$value
lambda <- limits(function(l) pf(overall$F[1], 3, n - 4, l), 0)
ordered <- sort(means); unit <- sqrt(overall$Mean[2] * mean(1 / size))
dunnett <- sapply(summary(fit)$coefficients[-1, 3], function(t) {
  r <- sqrt(size[-1] / (size[-1] + size[1])); r <- outer(r, r); diag(r) <- 1
  1 - mvtnorm::pmvt(rep(-abs(t), 3), rep(abs(t), 3), df = n - 4, corr = r, abseps = 1e-7, maxpts = 2e6)[1]
})

# PSPP has the rules for fractional weights, which R lacks. Each table comes back as the numbers of each of its rows.
pspp <- function(syntax, title) {
  head <- c("SET FORMAT F20.10.", paste("DATA LIST FREE /", paste(names(d), collapse = " "), "."), "BEGIN DATA.", do.call(paste, d), "END DATA.", "FORMATS y x part (F20.10).")
  lines <- c(system2("pspp", c("-O", "format=csv", "-"), stdout = TRUE, input = c(head, syntax)), "")
  lines <- lines[-seq_len(grep(paste0("^Table: ", title), lines)[1])]
  rows <- lapply(strsplit(lines[seq_len(match("", lines) - 1)], ","), function(cells) suppressWarnings(as.numeric(grep("^-?[0-9]*\\.[0-9]+$", cells, value = TRUE))))
  lapply(Filter(length, rows), I)
}
weighted <- "WEIGHT BY part."

result <- list(
  data = d,
  percents = percents,
  percentiles = lapply(list(HAVERAGE = 6, WAVERAGE = 4, EMPIRICAL = 1, AEMPIRICAL = 2), function(type) unname(quantile(d$y[1:50], percents / 100, type = type))),
  explore = unname(c(list(explore(d$y)), lapply(split(d$y, g), explore))),
  trimmed_mean = mean(d$y[1:40], trim = 0.05),
  one_sample = t_row(t.test(d$y - 14, conf.level = 0.9)),
  independent = c(t_row(pooled), t_row(t.test(y ~ arm, d), "welch_"), levene_f = car::leveneTest(y ~ factor(arm), d, center = mean)$F[1]),
  independent_sizes = cohen(pooled, 1 / sum(1 / table(d$arm))),
  cut = t_row(t.test(d$y[d$k >= 3], d$y[d$k < 3], var.equal = TRUE)),
  paired = c(t_row(paired), r = cor(d$y, d$x), r_p = cor.test(d$y, d$x)$p.value),
  paired_sizes = cohen(paired, n),
  oneway = list(f = overall$F[1], p = overall$P[1]),
  eta_squared = c(summary(fit)$r.squared, lambda / (lambda + n)),
  epsilon_squared = summary(fit)$adj.r.squared,
  welch = with(oneway.test(y ~ g, d), list(f = statistic, df2 = parameter[2], p = p.value)),
  levene = sapply(list(mean, median), function(centre) car::leveneTest(y ~ g, d, center = centre)$F[1]),
  trends = anova(lm(y ~ k + I(k^2) + g, d))$Sum[1:3],
  unweighted_trends = summary(emmeans::contrast(margins, "poly"))$t.ratio[1:2]^2,
  pairs = lapply(list(LSD = "none", BONFERRONI = "bonferroni", SIDAK = "sidak", SCHEFFE = "scheffe", TUKEY = "tukey"), pairs_by),
  adjusted_p = list(
    GH = sapply(welch, function(each) ptukey(abs(each$statistic) * sqrt(2), 4, each$parameter, lower.tail = FALSE)),
    T2 = sapply(welch, function(each) 1 - (1 - each$p.value)^6),
    T3 = sapply(welch, function(each) modulus(each$statistic, each$parameter, 6)),
    GT2 = sapply(summary(pairs(margins))$t.ratio, modulus, n - 4, 6),
    "DUNNETT(1)" = dunnett
  ),
  range_p = lapply(list(TUKEY = 4, SNK = 2), function(k) ptukey(diff(ordered) / unit, k, n - 4, lower.tail = FALSE)),
  cell_means = c(t(tapply(d$y, list(d$k, d$arm), mean))),
  r = cor(d$y, d$k),
  long = local({
    wide <- cbind(id = 1:n, d)
    long <- reshape(wide, list(c("y", "x", "part")), "score", "time", "id", direction = "long")
    as.list(long[order(long$id, long$time), c("id", "k", "arm", "w", "time", "score")])
  }),
  wide = local({
    turn <- ave(d$y, d$k, d$arm, FUN = seq_along)
    wide <- reshape(cbind(turn, d[c("k", "arm", "y")])[turn < 5, ], v.names = "y", timevar = "k", idvar = c("arm", "turn"), direction = "wide")
    as.list(wide[order(wide$arm, wide$turn), ])
  }),
  pspp = list(
    percentiles = pspp(c(weighted, "EXAMINE y /PERCENTILES(5 10 25 50 70 75 90 95) HAVERAGE."), "Percentiles"),
    descriptives = pspp(c(weighted, "EXAMINE y /STATISTICS DESCRIPTIVES."), "Descriptives"),
    t_test = pspp(c(weighted, "T-TEST GROUPS=arm(1 2) /VARIABLES=y."), "Independent Samples Test"),
    contrasts = pspp("ONEWAY y BY k /CONTRAST 1 1 -2 0.", "Contrast Tests")
  )
)
writeLines(jsonlite::toJSON(result, digits = I(13), auto_unbox = TRUE, dataframe = "columns", na = "null"), "spss_procedures.json")
