import camera


def render(settings, distance):
    return camera.depth_image(settings["size"], settings["focal"], distance)


print(render(camera.intrinsics(), 3.0).shape)
