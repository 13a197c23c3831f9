set -e
cd <build>
mkdir -p obj/ATen_cuda/THC
/usr/bin/g++-11 -O3 -fPIC -DNDEBUG -Igen/THC -I<source>/sample/aten/src/THC -isystem /usr/local/cuda-11.8/include -MD -MF obj/ATen_cuda/THC/THCTensor.cpp.o.d -c <source>/sample/aten/src/THC/THCTensor.cpp -o obj/ATen_cuda/THC/THCTensor.cpp.o
/usr/local/cuda-11.8/bin/nvcc -ccbin /usr/bin/g++-11 -O3 -gencode=arch=compute_35,code=sm_35 -gencode=arch=compute_35,code=compute_35 -DNDEBUG -Igen/THC -I<source>/sample/aten/src/THC -isystem /usr/local/cuda-11.8/include -Xcompiler=-fPIC --expt-extended-lambda -DCUDA_HAS_FP16=1 -D__CUDA_NO_HALF_OPERATORS__ -MD -MF obj/ATen_cuda/THC/THCTensor.cu.o.d -c <source>/sample/aten/src/THC/THCTensor.cu -o obj/ATen_cuda/THC/THCTensor.cu.o && sh .pybuild/prune-depfile.sh obj/ATen_cuda/THC/THCTensor.cu.o.d || exit
mkdir -p obj/ATen_cuda/__build/gen/THC/generated
mkdir -p obj/ATen_cuda/THC/generated
/usr/local/cuda-11.8/bin/nvcc -ccbin /usr/bin/g++-11 -O3 -gencode=arch=compute_35,code=sm_35 -gencode=arch=compute_35,code=compute_35 -DNDEBUG -Igen/THC -I<source>/sample/aten/src/THC -isystem /usr/local/cuda-11.8/include -Xcompiler=-fPIC --expt-extended-lambda -DCUDA_HAS_FP16=1 -D__CUDA_NO_HALF_OPERATORS__ -MD -MF obj/ATen_cuda/THC/generated/THCTensorMaskedByte.cu.o.d -c <source>/sample/aten/src/THC/generated/THCTensorMaskedByte.cu -o obj/ATen_cuda/THC/generated/THCTensorMaskedByte.cu.o && sh .pybuild/prune-depfile.sh obj/ATen_cuda/THC/generated/THCTensorMaskedByte.cu.o.d || exit
/usr/local/cuda-11.8/bin/nvcc -ccbin /usr/bin/g++-11 -O3 -gencode=arch=compute_35,code=sm_35 -gencode=arch=compute_35,code=compute_35 -DNDEBUG -Igen/THC -I<source>/sample/aten/src/THC -isystem /usr/local/cuda-11.8/include -Xcompiler=-fPIC --expt-extended-lambda -DCUDA_HAS_FP16=1 -D__CUDA_NO_HALF_OPERATORS__ -MD -MF obj/ATen_cuda/__build/gen/THC/generated/THCTensorMaskedChar.cu.o.d -c gen/THC/generated/THCTensorMaskedChar.cu -o obj/ATen_cuda/__build/gen/THC/generated/THCTensorMaskedChar.cu.o && sh .pybuild/prune-depfile.sh obj/ATen_cuda/__build/gen/THC/generated/THCTensorMaskedChar.cu.o.d || exit
mkdir -p lib
/usr/bin/g++-11 -shared -Wl,-soname,libATen_cuda.so -o lib/libATen_cuda.so <78 objects> /usr/local/cuda-11.8/lib64/libcudart_static.a -lrt -lpthread -ldl
mkdir -p obj/thc-sample-test/ATen/test
/usr/bin/g++-11 -O3 -DNDEBUG -Igen/THC -I<source>/sample/aten/src/THC -isystem /usr/local/cuda-11.8/include -MD -MF obj/thc-sample-test/ATen/test/thc_sample_test.cpp.o.d -c <source>/sample/aten/src/ATen/test/thc_sample_test.cpp -o obj/thc-sample-test/ATen/test/thc_sample_test.cpp.o
mkdir -p bin
/usr/bin/g++-11 -o bin/thc-sample-test obj/thc-sample-test/ATen/test/thc_sample_test.cpp.o lib/libATen_cuda.so '-Wl,-rpath,$ORIGIN/../lib'
