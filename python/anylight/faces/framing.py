"""The one framing of a face crop: that of the Extended Yale B crops."""

CROP_SHAPE = (128, 112)
"""Rows and columns of the crop that matchers receive and galleries store."""

# Places are (x, y), as fractions of the crop's width and height from its outer top left corner.
# Left and right are the viewer's. They were read off the mean of the 38 frontal Yale B crops.
LEFT_EYE = (0.212, 0.238)
RIGHT_EYE = (0.788, 0.238)
NOSE_TIP = (0.5, 0.52)
LEFT_MOUTH_CORNER = (0.27, 0.783)
RIGHT_MOUTH_CORNER = (0.73, 0.783)

FRAMING = (LEFT_EYE, RIGHT_EYE, NOSE_TIP, LEFT_MOUTH_CORNER, RIGHT_MOUTH_CORNER)
