"""The hybrid's constants that were chosen on data. `benchmarks/hybrid_constants.py` chooses them.

Whatever can be learnt from the user's own survey is not here.
"""

from typing import NamedTuple


class Constants(NamedTuple):
    """See docs/hybrid.md for the equations in which they stand.

    Attributes:
        rssi_weight: The prior on b, where a scan's n RSSIs count as b √n independent ones.
        geometric_weight: The same for its ranges, its arrivals and its azimuths.
        fingerprint_weight: The prior on the exponent of the fingerprint matches' density.
        prior_weight: The prior on the exponent of the density of the surveyed ground.
        weight_log_sd: How far the survey is expected to move the logarithm of a weight.
        silence_weight: Of an anchor that was not heard, times the root of a usual scan's readings.
        match_width: Of the bump round a fingerprint match, in resolutions.
        ground_width: Of the ground round a survey node on which tags are expected, in strays.
        other_level_share: What a match counts for on the levels that it is not on.
        degrees_of_freedom: Of the residuals' Student's t. Fewer give heavier tails.
        renewal_length: The walk after which a match's error is a new one, in resolutions.
        innovation_weight: Multiplies the exponent of a moving tag's RSSI after its first scan.
        unsurveyed_sd_db: At most, of a moving tag's lasting errors that no survey shows.
        least_radius_factor: On one scan's radius. A survey agrees with itself better than with a
            later day or another device.
        cloud_radius_share: Of the cloud's own radius, in that of a tag that moves.
        lasting_radius_share: Of the radius that held 95 % of held-out scans, in the same.
        walked_lasting_radius_share: Likewise after a walked survey, whose held-out scans have
            neighbours close by, and so err hardly more than a track does.
    """

    rssi_weight: float = 1.2
    geometric_weight: float = 2.4
    fingerprint_weight: float = 1.0
    prior_weight: float = 1.0
    weight_log_sd: float = 0.15
    silence_weight: float = 0.6
    match_width: float = 2.0
    ground_width: float = 1.0
    other_level_share: float = 0.3
    degrees_of_freedom: float = 6.0
    renewal_length: float = 4.0
    innovation_weight: float = 1.3
    unsurveyed_sd_db: float = 2.5
    least_radius_factor: float = 1.2
    cloud_radius_share: float = 1.05
    lasting_radius_share: float = 0.3
    walked_lasting_radius_share: float = 0.85
