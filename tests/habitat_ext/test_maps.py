from types import SimpleNamespace

import numpy as np

from habitat_ext.maps import TopDownMap


def test_the_floor_that_the_agent_is_on_is_the_bright_one():
    downstairs = np.array([(0, 0, 0), (4, 0, 0), (0, 0, 4)], float)
    upstairs = downstairs + np.array([5, 3, 0])
    plan = TopDownMap(SimpleNamespace(triangles=np.stack([downstairs, upstairs])), 200)
    for here, other in (downstairs, upstairs), (upstairs, downstairs):
        image = plan.draw(here[:1], 0.0, here[:2])
        bright, dark = (image[tuple(plan.pixels(each.mean(0))[::-1])] for each in (here, other))
        assert bright.min() > 200 > 100 > dark.max()
