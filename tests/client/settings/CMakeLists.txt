stoker_test(settings stoker_settings)
