# Survey designs, CR2, comparisons of models and sensitivity, on simulated data. Run in this folder: Rscript surveys.R
suppressMessages({library(survey); library(clubSandwich); library(jsonlite)})
set.seed(20)
n <- 260
d <- data.frame(stratum = sample(8, n, TRUE), psu = sample(3, n, TRUE, c(5, 3, 2)), x = rnorm(n), z = rnorm(n),
                g = sample(c("a", "b", "c"), n, TRUE), w = round(runif(n, 200, 3000)), f = sample(3, n, TRUE))
d$unit <- d$stratum * 10 + d$psu
d$z <- round(d$z + 0.5 * d$x, 3); d$x <- round(d$x, 3)
d$y <- round(0.3 * d$x + 0.6 * d$z + (d$g == "b") + rnorm(90)[d$unit] + rnorm(n), 3)
d$v <- round(0.15 * d$x + rnorm(n), 3)
d$gappy <- ifelse(runif(n) < 0.15 | d$unit == 12, NA, round(rnorm(n), 3))
d$lone <- ifelse(d$stratum == 8, 1, d$psu)
write.csv(d, "surveys.csv", row.names = FALSE, na = "")

# Stata's df, and its adjusted Wald test of g.
by_design <- function(design, formula = y ~ x + z + g) {
  fit <- svyglm(formula, design)
  kept <- design$strata[[1]] %in% design$strata[[1]][weights(design) > 0]
  sizes <- tapply(design$fpc$sampsize[kept, 1], design$strata[[1]][kept], max)
  df <- sum(sizes - 1, na.rm = TRUE)
  f <- regTermTest(fit, ~g, df = df)$Ftest[1] * (df - 1) / df
  list(b = unname(coef(fit)), se = unname(SE(fit)), df = rep(df, length(coef(fit))), f = f, df2 = df - 1)
}
full <- svydesign(~psu, strata = ~stratum, weights = ~w, data = d, nest = TRUE)
singly <- svydesign(~1, strata = ~stratum, weights = ~w, data = d)
lone <- function(rule) {
  options(survey.lonely.psu = rule)
  by_design(svydesign(~lone, strata = ~stratum, weights = ~w, data = d, nest = TRUE))
}
by_cr2 <- function(data, formula = y ~ x + z + g, weighted = FALSE) {
  data$weight <- data$w / 1000
  fit <- if (weighted) lm(y ~ x + z + g, data, weights = weight) else lm(formula, data)
  v <- vcovCR(fit, data$stratum, "CR2")
  tests <- coef_test(fit, v)[1:5, ]
  joint <- Wald_test(fit, constrain_zero(4:5), v, test = "HTZ")
  list(b = tests$beta, se = tests$SE, df = tests$df_Satt, f = joint$Fstat, df2 = joint$df_denom)
}
f_test <- function(small, large, data = d) {
  found <- anova(lm(small, data), lm(large, data))
  list(f = found$F[2], df1 = found$Df[2], df2 = found$Res.Df[2], p = found$`Pr(>F)`[2])
}
unpooled <- function(data) {
  fit <- lm(wide ~ g * (x + z), data)
  found <- car::linearHypothesis(fit, car::matchCoefs(fit, ":"), white.adjust = "hc3")
  list(f = found$F[2], df1 = found$Df[2], df2 = found$Res.Df[2], p = found$`Pr(>F)`[2])
}
whole <- d[!is.na(d$gappy), ]
p_of_x <- function(formula) coef(summary(lm(formula, d)))["x", 4]

# Cinelli and Hazlett (2020): the robustness values, and the bound from a confounder as strong as z.
fit <- lm(y ~ x + z + v, d); df <- fit$df.residual
t_of <- function(fit, name) coef(summary(fit))[name, 3]
rv <- function(f) (sqrt(f^4 + 4 * f^2) - f^2) / 2
f <- abs(t_of(fit, "x")) / sqrt(df)
t_dz <- t_of(lm(x ~ z + v, d), "z"); r_dz <- t_dz^2 / (t_dz^2 + df + 1)
on_focus <- r_dz / (1 - r_dz); k <- r_dz^2 / (1 - r_dz)^2
on_outcome <- (1 + sqrt(k))^2 / (1 - k) * t_of(fit, "z")^2 / df
bias <- sqrt(on_outcome * on_focus / (1 - on_focus) * df) * coef(summary(fit))["x", 2]

write_json(list(
  errors = list(
    survey = by_design(full), subpopulation = by_design(subset(full, x > 0.2 & stratum != 3 & unit != 42)),
    incomplete = by_design(full, y ~ x + gappy + g), singly = by_design(subset(singly, x > 0)),
    center = lone("adjust"), certain = lone("certainty"),
    cr2 = by_cr2(d), cr2_weights = by_cr2(d, weighted = TRUE), cr2_frequency = by_cr2(d[rep(1:n, d$f), ]),
    cr2_dummies = by_cr2(d, y ~ x + z + g + factor(stratum))),
  adds = f_test(y ~ x + gappy, y ~ x + gappy + g + z, whole), lacks = f_test(y ~ x + g + z, y ~ x + gappy + g + z, whole),
  aic = AIC(lm(y ~ x + g + z, whole)) - AIC(lm(y ~ x + gappy, whole)),
  holm = p.adjust(c(p_of_x(y ~ x + z), p_of_x(v ~ x + z), p_of_x(f ~ x + z)), "holm"),
  slopes_of_x = f_test(y ~ g * z + x, y ~ g * (x + z)), all_slopes = f_test(y ~ g + x + z, y ~ g * (x + z)),
  unpooled_slopes = unpooled(transform(d, wide = y * ifelse(g == g[1], 4, 1))),
  confounding = list(partial_r2 = f^2 / (1 + f^2), robustness_value = rv(f),
                     robustness_value_alpha = rv(f - qt(0.975, df - 1) / sqrt(df - 1))),
  benchmark = list(r2_focus = on_focus, r2_outcome = on_outcome, b = unname(coef(fit)["x"]) - bias)
), "surveys.json", digits = NA, auto_unbox = TRUE, pretty = TRUE)
