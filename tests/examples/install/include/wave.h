int wave_devices();
