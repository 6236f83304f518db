from tests.support.rules import sigma as sigma
