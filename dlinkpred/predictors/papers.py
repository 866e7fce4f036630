"""The papers that the methods follow."""

DAMINELLI_2015 = (
    "Daminelli, Thomas, Durán and Cannistraci (2015). Common neighbours and the local-community-paradigm "
    "for topological link prediction in bipartite networks. New Journal of Physics 17, 113037."
)
KOVACS_2019 = (
    "Kovács et al. (2019). Network-based prediction of protein interactions. Nature Communications 10, 1240."
)
LU_2011 = "Lü and Zhou (2011). Link prediction in complex networks: a survey. Physica A 390, 1150-1170."
LU_2015 = (
    "Lü, Pan, Zhou, Zhang and Stanley (2015). Toward link predictability of complex networks. "
    "PNAS 112, 2325-2330."
)
MUSCOLONI_2018 = (
    "Muscoloni, Abdelhamid and Cannistraci (2018). Local-community network automata modelling based on "
    "length-three-paths for prediction of complex network structures in protein interactomes, food webs "
    "and more. bioRxiv 346916."
)
PENG_2023 = (
    "Peng and Yamamoto (2023). Link prediction on bipartite networks using matrix factorization with "
    "negative sample selection. PLOS ONE."
)
STECK_2019 = "Steck (2019). Embarrassingly shallow autoencoders for sparse data. arXiv:1905.03375."
WANG_2016 = (
    "Wang et al. (2016). A perturbation-based framework for link prediction via non-negative matrix "
    "factorization. Scientific Reports."
)
