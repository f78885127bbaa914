"""The works that the methods of the analyses cite."""

from collections.abc import Iterable

CITATIONS = {
    "Bartlett, 1937": "Bartlett, M.S., 1937. Properties of sufficiency and statistical tests. "
    "Proceedings of the Royal Society of London A 160, 268–282.",
    "Bell and McCaffrey, 2002": "Bell, R.M., McCaffrey, D.F., 2002. Bias reduction in standard "
    "errors for linear regression with multi-stage samples. Survey Methodology 28, 169–181.",
    "Bland and Altman, 1996": "Bland, J.M., Altman, D.G., 1996. Measurement error. BMJ 312, 1654.",
    "Box, 1954": "Box, G.E.P., 1954. Some theorems on quadratic forms applied in the study of "
    "analysis of variance problems, I. Effect of inequality of variance in the one-way "
    "classification. Annals of Mathematical Statistics 25, 290–302.",
    "Brunner et al., 1997": "Brunner, E., Dette, H., Munk, A., 1997. Box-type approximations in "
    "nonparametric factorial designs. Journal of the American Statistical Association 92, "
    "1494–1502.",
    "Clopper and Pearson, 1934": "Clopper, C.J., Pearson, E.S., 1934. The use of confidence or "
    "fiducial limits illustrated in the case of the binomial. Biometrika 26, 404–413.",
    "Dunnett, 1980": "Dunnett, C.W., 1980. Pairwise multiple comparisons in the unequal variance "
    "case. Journal of the American Statistical Association 75, 796–800.",
    "Eilers and Marx, 1996": "Eilers, P.H.C., Marx, B.D., 1996. Flexible smoothing with B-splines"
    " and penalties. Statistical Science 11, 89–121.",
    "Games and Howell, 1976": "Games, P.A., Howell, J.F., 1976. Pairwise multiple comparison "
    "procedures with unequal n's and/or variances: a Monte Carlo study. Journal of Educational "
    "Statistics 1, 113–125.",
    "Greenhouse and Geisser, 1959": "Greenhouse, S.W., Geisser, S., 1959. On methods in the "
    "analysis of profile data. Psychometrika 24, 95–112.",
    "Holm, 1979": "Holm, S., 1979. A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Kramer, 1956": "Kramer, C.Y., 1956. Extension of multiple range tests to group means with "
    "unequal numbers of replications. Biometrics 12, 307–310.",
    "Laird and Ware, 1982": "Laird, N.M., Ware, J.H., 1982. Random-effects models for "
    "longitudinal data. Biometrics 38, 963–974.",
    "Liang and Zeger, 1986": "Liang, K.-Y., Zeger, S.L., 1986. Longitudinal data analysis using "
    "generalized linear models. Biometrika 73, 13–22.",
    "Lindstrom and Bates, 1990": "Lindstrom, M.J., Bates, D.M., 1990. Nonlinear mixed effects "
    "models for repeated measures data. Biometrics 46, 673–687.",
    "MacKinnon and White, 1985": "MacKinnon, J.G., White, H., 1985. Some "
    "heteroskedasticity-consistent covariance matrix estimators with improved finite sample "
    "properties. Journal of Econometrics 29, 305–325.",
    "Piepho, 2004": "Piepho, H.-P., 2004. An algorithm for a letter-based representation of "
    "all-pairwise comparisons. Journal of Computational and Graphical Statistics 13, 456–466.",
    "Richards, 1959": "Richards, F.J., 1959. A flexible growth function for empirical use. "
    "Journal of Experimental Botany 10, 290–301.",
    "Rubin, 1987": "Rubin, D.B., 1987. Multiple Imputation for Nonresponse in Surveys. Wiley, New"
    " York.",
    "Welch, 1947": "Welch, B.L., 1947. The generalization of “Student's” problem when several "
    "different population variances are involved. Biometrika 34, 28–35.",
}


def cited_in(paragraphs: Iterable[str]) -> list[str]:
    """The full references of the works that these ``paragraphs`` cite."""
    text = " ".join(paragraphs)
    return [full for short, full in CITATIONS.items() if short in text]
