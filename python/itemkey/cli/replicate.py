"""`itemkey replicate`"""


def replicate(*, seed: int = 0) -> None:
    """Rerun Darlington's and Claudy's studies on synthetic data, beside their published figures.

    Parameters
    ----------
    seed
        Draws other samples from the same populations.
    """
    from ..papers import replication

    for section in replication(seed):
        print(section, end="\n\n", flush=True)
