"""The sources of the methods. A citation is a span of the text, so the list holds just those that a text cites."""

from collections.abc import Iterable
from dataclasses import field

from betaweight.frozen import frozen
from betaweight.report.document import Span, Spans, Text, plain, rich, spans

# Under the words that cite it, each entry as APA 7 lists it.
_SOURCES = {
    "Barnard & Rubin, 1999": "Barnard, J., & Rubin, D. B. (1999). Small-sample degrees of freedom with multiple "
    "imputation. *Biometrika, 86*(4), 948–955.",
    "Binder, 1983": "Binder, D. A. (1983). On the variances of asymptotically normal estimators from complex surveys. "
    "*International Statistical Review, 51*(3), 279–292.",
    "Cameron & Miller, 2015": "Cameron, A. C., & Miller, D. L. (2015). A practitioner's guide to cluster-robust "
    "inference. *Journal of Human Resources, 50*(2), 317–372.",
    "Cinelli & Hazlett, 2020": "Cinelli, C., & Hazlett, C. (2020). Making sense of sensitivity: Extending omitted "
    "variable bias. *Journal of the Royal Statistical Society: Series B, 82*(1), 39–67.",
    "Cronbach, 1951": "Cronbach, L. J. (1951). Coefficient alpha and the internal structure of tests. "
    "*Psychometrika, 16*(3), 297–334.",
    "Dunnett, 1955": "Dunnett, C. W. (1955). A multiple comparison procedure for comparing several treatments with a "
    "control. *Journal of the American Statistical Association, 50*(272), 1096–1121.",
    "Efron & Tibshirani, 1993": "Efron, B., & Tibshirani, R. J. (1993). *An introduction to the bootstrap*. "
    "Chapman & Hall.",
    "Harrell, 2015": "Harrell, F. E., Jr. (2015). *Regression modeling strategies: With applications to linear models, "
    "logistic and ordinal regression, and survival analysis* (2nd ed.). Springer.",
    "Hayes, 2015": "Hayes, A. F. (2015). An index and test of linear moderated mediation. "
    "*Multivariate Behavioral Research, 50*(1), 1–22.",
    "Hoerl & Kennard, 1970": "Hoerl, A. E., & Kennard, R. W. (1970). Ridge regression: Biased estimation for "
    "nonorthogonal problems. *Technometrics, 12*(1), 55–67.",
    "Holm, 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "*Scandinavian Journal of Statistics, 6*(2), 65–70.",
    "Imai et al., 2010": "Imai, K., Keele, L., & Yamamoto, T. (2010). Identification, inference and sensitivity "
    "analysis for causal mediation effects. *Statistical Science, 25*(1), 51–71.",
    "Johnson & Neyman, 1936": "Johnson, P. O., & Neyman, J. (1936). Tests of certain linear hypotheses and their "
    "application to some educational problems. *Statistical Research Memoirs, 1*, 57–93.",
    "Koenker, 1981": "Koenker, R. (1981). A note on studentizing a test for heteroscedasticity. "
    "*Journal of Econometrics, 17*(1), 107–112.",
    "Kramer, 1956": "Kramer, C. Y. (1956). Extension of multiple range tests to group means with unequal numbers of "
    "replications. *Biometrics, 12*(3), 307–310.",
    "Li et al., 1991": "Li, K. H., Raghunathan, T. E., & Rubin, D. B. (1991). Large-sample significance levels from "
    "multiply imputed data using moment-based statistics and an F reference distribution. "
    "*Journal of the American Statistical Association, 86*(416), 1065–1073.",
    "MacKinnon & White, 1985": "MacKinnon, J. G., & White, H. (1985). Some heteroskedasticity-consistent covariance "
    "matrix estimators with improved finite sample properties. *Journal of Econometrics, 29*(3), 305–325.",
    "McDonald, 1999": "McDonald, R. P. (1999). *Test theory: A unified treatment*. Erlbaum.",
    "Preacher & Hayes, 2008": "Preacher, K. J., & Hayes, A. F. (2008). Asymptotic and resampling strategies for "
    "assessing and comparing indirect effects in multiple mediator models. "
    "*Behavior Research Methods, 40*(3), 879–891.",
    "Preacher & Selig, 2012": "Preacher, K. J., & Selig, J. P. (2012). Advantages of Monte Carlo confidence intervals "
    "for indirect effects. *Communication Methods and Measures, 6*(2), 77–98.",
    "Pustejovsky & Tipton, 2018": "Pustejovsky, J. E., & Tipton, E. (2018). Small-sample methods for cluster-robust "
    "variance estimation and hypothesis testing in fixed effects models. "
    "*Journal of Business & Economic Statistics, 36*(4), 672–683.",
    "Ramsey, 1969": "Ramsey, J. B. (1969). Tests for specification errors in classical linear least-squares regression "
    "analysis. *Journal of the Royal Statistical Society: Series B, 31*(2), 350–371.",
    "Rubin, 1987": "Rubin, D. B. (1987). *Multiple imputation for nonresponse in surveys*. Wiley.",
    "Shapiro & Wilk, 1965": "Shapiro, S. S., & Wilk, M. B. (1965). An analysis of variance test for normality "
    "(complete samples). *Biometrika, 52*(3–4), 591–611.",
    "Tibshirani, 1996": "Tibshirani, R. (1996). Regression shrinkage and selection via the lasso. "
    "*Journal of the Royal Statistical Society: Series B, 58*(1), 267–288.",
    "Valeri & VanderWeele, 2013": "Valeri, L., & VanderWeele, T. J. (2013). Mediation analysis allowing for "
    "exposure–mediator interactions and causal interpretation: Theoretical assumptions and implementation with SAS and "
    "SPSS macros. *Psychological Methods, 18*(2), 137–150.",
    "van Buuren, 2018": "van Buuren, S. (2018). *Flexible imputation of missing data* (2nd ed.). CRC Press.",
    "White, 1980": "White, H. (1980). A heteroskedasticity-consistent covariance matrix estimator and a direct test "
    "for heteroskedasticity. *Econometrica, 48*(4), 817–838.",
    "Zou & Hastie, 2005": "Zou, H., & Hastie, T. (2005). Regularization and variable selection via the elastic net. "
    "*Journal of the Royal Statistical Society: Series B, 67*(2), 301–320.",
}


@frozen
class Citation(Span):
    sources: tuple[str, ...] = field(kw_only=True)


def cite(*sources: str | None) -> Text:
    """` (Holm, 1979)`, or nothing for no source."""
    given = tuple(sorted(filter(None, sources), key=str.casefold))
    return Citation(f" ({'; '.join(given)})", sources=given) if given else ""


def uncited(text: Text) -> Spans:
    """For a text that has no reference list."""
    return spans([span for span in spans(text) if not isinstance(span, Citation)])


def reference_list(paragraphs: Iterable[Text]) -> list[Spans]:
    cited = {source for span in spans(list(paragraphs)) if isinstance(span, Citation) for source in span.sources}
    return sorted((rich(_SOURCES[source]) for source in cited), key=lambda entry: plain(entry).casefold())
