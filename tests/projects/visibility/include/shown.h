int shown();
